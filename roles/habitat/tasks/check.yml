---
- name: Check the licence
  ansible.builtin.fail:
    msg: Habitat after 0.79.0 runs only if you accept its licence. Set habitat_accept_license to true.
  when:
    - not habitat_accept_license | bool
    - not habitat_version or (habitat_version | string).split('/')[0] is version('0.79.0', '>')

- name: Check the services' names
  ansible.builtin.fail:
    msg: "{{ _habitat_malformed | to_json }} in habitat_service: write a name as origin/package."
  vars:
    _habitat_malformed: "{{ habitat_service | map(attribute='name') | reject('match', '[\\w-]+/[\\w-]+(/[^/\\s]+){0,2}\\Z') }}"
  when: _habitat_malformed | length > 0

- name: Check the binds
  ansible.builtin.fail:
    msg: "{{ _habitat_malformed | to_json }} in habitat_service: write a bind as alias:service.group."
  vars:
    _habitat_binds: "{{ habitat_service | map(attribute='binds', default=[]) | flatten }}"
    _habitat_malformed: "{{ _habitat_binds | reject('match', '[\\w-]+:[\\w-]+\\.[\\w@-]+\\Z') }}"
  when: _habitat_malformed | length > 0

- name: Check the keys
  ansible.builtin.fail:
    msg: Give habitat_ring_key_content and each service_key the whole key file, whose second line is the key's name.
  vars:
    _habitat_keys: "{{ [habitat_ring_key_content] + habitat_service | map(attribute='service_key', default='') | list }}"
    _habitat_key_start: .+\n[\w.@-]+\r?\n
  when: _habitat_keys | select | map('trim') | reject('match', _habitat_key_start) | list | length > 0
