---
- name: Mirror one tree
  block:
    - name: Make a local copy, without .git, of the {{ _salt_masterless_tree.name }}
      handoff.terraform.local_exec:
        command: "{{ lookup('ansible.builtin.file', 'stage.sh') }}"
        environment:
          TREE: "{{ _salt_masterless_tree.local | expanduser }}"
        quiet: true
      register: _salt_masterless_staged
      vars:
        ansible_become: false
      check_mode: false
      changed_when: false

    - name: Delete files that are no longer in the {{ _salt_masterless_tree.name }}
      handoff.terraform.remote_exec:
        inline:
          - tree={{ _salt_masterless_tree.remote | quote }}
          - wanted={{ _salt_masterless_staged.stdout | quote }}
          - check={{ ansible_check_mode | lower }}
          - "{{ lookup('ansible.builtin.file', 'prune.sh') }}"
      register: _salt_masterless_pruned
      check_mode: false
      changed_when: _salt_masterless_pruned.stdout | default('') != ''

    - name: Upload the {{ _salt_masterless_tree.name }}
      handoff.terraform.file:
        source: "{{ _salt_masterless_staged.stdout_lines[0] }}/tree/"
        destination: "{{ _salt_masterless_tree.remote }}"
        mode: "{{ '0600' if _salt_masterless_tree.name == 'pillar' else omit }}"
      diff: "{{ ansible_diff_mode and _salt_masterless_tree.name != 'pillar' }}"
  always:
    - name: Remove the copy of the {{ _salt_masterless_tree.name }}
      handoff.terraform.local_exec:
        command: rm -rf -- {{ _salt_masterless_staged.stdout_lines[0] | quote }}
        quiet: true
      vars:
        ansible_become: false
      when: _salt_masterless_staged is succeeded
      check_mode: false
      changed_when: false
