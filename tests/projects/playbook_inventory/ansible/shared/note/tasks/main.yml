---
- name: Write what the role sees
  ansible.builtin.raw: >-
    echo {{ release }} {{ ports | sum }} {{ note_word }} {{ tier }} {{ lookup('env', 'COLOUR') }}
    {{ hostvars[groups.db[0]].ansible_host }} >> log
  changed_when: true

- name: Be skipped
  ansible.builtin.raw: echo not skipped >> log
  changed_when: true
  tags: never_here
