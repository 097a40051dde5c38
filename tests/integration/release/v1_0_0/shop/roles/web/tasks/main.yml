- name: Configure a new machine
  handoff.terraform.remote_exec:
    inline:
      - test {{ inventory_hostname }} != {{ broken | default('none') }}
