---
- name: Install nginx
  ansible.builtin.package:
    name: nginx
  become: true

- name: Start nginx
  ansible.builtin.service:
    name: nginx
    state: started
    enabled: true
  become: true
