---
# `handoff-terraform convert`, for those who installed the collection alone. Its variables are in docs/converting.md.
- name: Convert provisioner blocks into a playbook
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Convert the project
      handoff.terraform._convert:
        folder: "{{ handoff_folder | default('.') }}"
        output: "{{ handoff_output | default(omit) }}"
        var_files: "{{ handoff_var_files | default([]) }}"
        exclude: "{{ handoff_exclude | default([]) }}"
        force: "{{ handoff_force | default(false) }}"
      register: handoff_converted

    - name: Show the summary
      ansible.builtin.debug:
        var: handoff_converted.summary

    - name: Fail if something is left to do by hand
      ansible.builtin.fail:
        msg: Not everything was converted. See the summary above.
      when: handoff_converted.problems | length > 0
