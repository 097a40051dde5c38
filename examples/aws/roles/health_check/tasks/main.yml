---
- name: Fetch the home page on the machine itself
  ansible.builtin.uri:
    url: http://localhost/
