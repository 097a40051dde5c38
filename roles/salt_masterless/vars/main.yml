---
_salt_masterless_trees:
  - name: states
    local: "{{ salt_masterless_local_state_tree }}"
    remote: "{{ salt_masterless_remote_state_tree }}"
  - name: pillar
    local: "{{ salt_masterless_local_pillar_roots }}"
    remote: "{{ salt_masterless_remote_pillar_roots }}"

_salt_masterless_reported: "{{ _salt_masterless_run.stdout | default('') is match('{') }}"
# Salt reports a map with the result of each state, or a list of errors if it could not render the states.
_salt_masterless_report: "{{ (_salt_masterless_run.stdout | from_json).local }}"
_salt_masterless_states: "{{ _salt_masterless_report.values() | list if _salt_masterless_report is mapping else [] }}"
_salt_masterless_failures: |
  Salt failed with status {{ _salt_masterless_run.rc }}.
  {% if _salt_masterless_report is mapping %}
  {% for name, state in _salt_masterless_report.items() if state.result is false %}
  {{ state.get('__id__', name) }}: {{ state.comment }}
  {% endfor %}
  {% else %}
  {{ [_salt_masterless_report] | flatten | join(' ') }}
  {% endif %}
