- name: Install the handoff-terraform command
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Write the command
      handoff.terraform._install_command:
        bin_path: "{{ handoff_bin_path | default('~/.local/bin') }}"
      register: handoff_installed

    - name: Say where it is, and what is left to do
      ansible.builtin.debug:
        msg: "{{ ['The command is ' ~ handoff_installed.path ~ '.'] + handoff_installed.advice }}"
      when: not ansible_check_mode
