---
- name: Fetch the home page
  ansible.builtin.uri:
    url: http://{{ tf_private_ip }}:8080/index.html
    use_proxy: false
  delegate_to: localhost
