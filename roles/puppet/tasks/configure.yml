---
- name: Read the agent's settings
  handoff.terraform.remote_exec:
    inline:
      - "{{ _puppet_command }} config print --section agent --render-as json server environment certname certdir csr_attributes"
  register: _puppet_printed
  check_mode: false
  changed_when: false

- name: Keep the settings for later runs
  handoff.terraform.remote_exec:
    inline:
      - "{{ _puppet_command }} config set --section agent {{ _puppet_setting }} '{{ _puppet_wanted[_puppet_setting] }}'"
  loop: "{{ _puppet_wanted | list }}"
  loop_control:
    loop_var: _puppet_setting
  when: _puppet_settings[_puppet_setting] != _puppet_wanted[_puppet_setting] | string

- name: Look for the agent's certificate
  handoff.terraform.remote_exec:
    inline:
      - "{{ _puppet_system.exists }}"
  environment:
    CERTIFICATE: "{{ _puppet_settings.certdir }}/{{ _puppet_wanted.certname }}.pem"
  register: _puppet_signed
  check_mode: false
  changed_when: false

- name: Prepare the certificate request
  when: "'True' not in _puppet_signed.stdout_lines"
  block:
    - name: Make an autosign token on the server
      handoff.terraform.remote_exec:
        inline:
          - PATH=$PATH:/opt/puppetlabs/puppet/bin:/opt/puppetlabs/puppetserver/bin:/usr/local/bin
          - autosign generate --bare --no-reusable {{ _puppet_wanted.certname | quote }}
        timeout: "{{ puppet_bolt_timeout }}"
      delegate_to: "{{ puppet_server }}"
      remote_user: "{{ puppet_server_user }}"
      become: true
      register: _puppet_token
      when: puppet_autosign | bool
      failed_when: false
      ignore_unreachable: true
      no_log: true

    # The task above has no_log, because its output is the token. That hides its error too, so this task reports it.
    - name: Fail if the server made no token
      ansible.builtin.fail:
        msg: >-
          {{ puppet_server }} made no autosign token: {{ _puppet_token.stderr | default(_puppet_token.msg | default(''), true) | trim }}
          It needs a login and the autosign gem. To sign in another way, set puppet_autosign to false.
      when: puppet_autosign | bool and _puppet_token.rc | default(none) != 0

    - name: Write csr_attributes.yaml
      handoff.terraform.file:
        content: "{{ lookup('ansible.builtin.template', 'csr_attributes.yaml.j2') }}"
        destination: "{{ _puppet_settings.csr_attributes }}"
        mode: "{{ omit if _puppet_windows else '0600' }}"
      no_log: true
