---
- name: Run salt-call
  handoff.terraform.remote_exec:
    inline:
      - >-
        salt-call --local
        {{ 'state.sls ' ~ salt_masterless_custom_state | quote if salt_masterless_custom_state else 'state.highstate' }}
        {% if not salt_masterless_minion_config_file %}
        --file-root={{ salt_masterless_remote_state_tree | quote }}
        --pillar-root={{ salt_masterless_remote_pillar_roots | quote }}
        {% endif %}
        --retcode-passthrough -l {{ salt_masterless_log_level | quote }}
        {{ salt_masterless_salt_call_args | trim }} --out=json
  register: _salt_masterless_run
  changed_when: _salt_masterless_reported and _salt_masterless_states | selectattr('changes') | list | length > 0
  failed_when: not _salt_masterless_reported

- name: Report the states that failed
  ansible.builtin.fail:
    msg: "{{ _salt_masterless_failures }}"
  when: _salt_masterless_run.rc != 0
  register: _salt_masterless_stop
  ignore_errors: "{{ salt_masterless_no_exit_on_failure | bool }}"
