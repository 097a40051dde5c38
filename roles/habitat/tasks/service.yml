---
- name: Set up one service
  vars:
    _habitat_name: "{{ _habitat_service.name }}"
    _habitat_folder: /hab/user/{{ _habitat_name.split('/')[1] }}
    # Habitat does not report the arguments that a service was loaded with, so the role records them in this file.
    _habitat_record: "{{ _habitat_folder }}/.handoff-load-v1"
    _habitat_load: >-
      {{ _habitat_name | quote }}
      {%- for name in ['topology', 'strategy', 'channel', 'url', 'group'] if _habitat_service.get(name) %}
      --{{ name }} {{ _habitat_service[name] | quote }}
      {%- endfor %}
      {%- for bind in _habitat_service.get('bind') or [] %}
      --bind {{ '{0}:{1}.{2}'.format(bind.alias, bind.service, bind.group) | quote }}
      {%- endfor %}
      {%- for bind in [_habitat_service.get('binds')] | flatten %}
      --bind {{ bind }}
      {%- endfor %}
  block:
    - name: Check the state of the service {{ _habitat_name }}
      handoff.terraform.remote_exec:
        inline:
          - "{{ _habitat_script_header }}"
          - hab svc status {{ _habitat_name.split('/')[:2] | join('/') }} {{ _habitat_remote_option }} > /dev/null 2>&1 || exit 0
          - echo loaded
          - if [ "$(cat {{ _habitat_record }})" = {{ _habitat_load | quote }} ]; then echo current; fi
      register: _habitat_service_found
      check_mode: false
      changed_when: false

    - name: Write user.toml for {{ _habitat_name }}
      handoff.terraform.file:
        content: "{{ _habitat_service.user_toml | default('', true) | string }}"
        destination: "{{ _habitat_folder }}/config/user.toml"
        mode: "0600"
      no_log: true

    - name: Write the service group's key for {{ _habitat_name }}
      handoff.terraform.file:
        content: "{{ _habitat_service.service_key | string }}"
        destination: /hab/cache/keys/{{ _habitat_service.service_key.strip().splitlines()[1] }}.box.key
        mode: "0600"
      when: _habitat_service.get('service_key') is truthy
      no_log: true

    # `hab svc load` would install too, but in the background, where a failure goes unseen.
    - name: Install and load {{ _habitat_name }}
      handoff.terraform.remote_exec:
        inline:
          - "{{ _habitat_script_header }}"
          - >-
            hab pkg install {{ _habitat_name | quote }}
            {%- for name in ['channel', 'url'] if _habitat_service.get(name) %}
            --{{ name }} {{ _habitat_service[name] | quote }}
            {%- endfor %}
          - hab svc load {{ _habitat_load }} {{ _habitat_remote_option }} {{ '--force' if 'loaded' in _habitat_service_found.stdout_lines else '' }}
          - printf '%s\n' {{ _habitat_load | quote }} > {{ _habitat_record }}
      when: "'current' not in _habitat_service_found.stdout_lines"
