---
argument_specs:
  main:
    short_description: Install Salt and apply a state tree without a master
    description:
      - Replaces Terraform's C(salt-masterless) provisioner. Its arguments keep their names, after the prefix
        C(salt_masterless_).
      - Only files that differ are sent. C(.git) is left out at every depth, links are followed, and pillar files get
        mode 0600.
      - A remote folder is refused if it is relative, directly below C(/), or inside the other remote folder.
      - The run reports a change if any state has changes. It fails if a state fails or cannot be rendered.
    author: The handoff.terraform maintainers
    options:
      salt_masterless_local_state_tree:
        description: The folder of states on the controller. A relative path starts at the playbook.
        type: str
        required: true
      salt_masterless_local_pillar_roots:
        description: The folder of pillar data on the controller. A relative path starts at the playbook.
        type: str
      salt_masterless_remote_state_tree:
        description: Where the states go. Anything else in this folder is deleted.
        type: str
        default: /srv/salt
      salt_masterless_remote_pillar_roots:
        description: Where the pillar data goes, if there is any. Anything else in this folder is then deleted.
        type: str
        default: /srv/pillar
      salt_masterless_minion_config_file:
        description:
          - A file on the controller to install as C(/etc/salt/minion).
          - It then sets Salt's roots, and the two remote folders must keep their defaults.
        type: str
      salt_masterless_skip_bootstrap:
        description: Never run the installer. It is not run anyway where C(salt-call) is found.
        type: bool
        default: false
      salt_masterless_installer_url:
        description: The bootstrap script.
        type: str
        default: https://github.com/saltstack/salt-bootstrap/releases/latest/download/bootstrap-salt.sh
      salt_masterless_bootstrap_args:
        description: Arguments for the bootstrap script, as shell text.
        type: str
      salt_masterless_disable_sudo:
        description: Work as the login user, without C(become).
        type: bool
        default: false
      salt_masterless_custom_state:
        description: A state to apply in place of the highstate.
        type: str
      salt_masterless_no_exit_on_failure:
        description: Show failed states and render errors, and carry on. A C(salt-call) with no report still fails.
        type: bool
        default: false
      salt_masterless_log_level:
        description: The log level of C(salt-call).
        type: str
        default: info
      salt_masterless_salt_call_args:
        description: More arguments for C(salt-call), as shell text. The output format stays JSON.
        type: str
      salt_masterless_temp_config_dir:
        description: Has no effect, since files go straight to their place.
        type: str
        default: /tmp/salt
      salt_masterless_cmd_args:
        description: Has no effect, as in Terraform.
        type: str
