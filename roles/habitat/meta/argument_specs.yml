---
argument_specs:
  main:
    short_description: Install Habitat, start its supervisor and load services
    description:
      - Replaces Terraform's C(habitat) provisioner, for Linux. Its arguments keep their names, after the prefix
        C(habitat_).
      - Services are loaded in order, once the supervisor answers. A malformed bind, name or key fails before anything
        is done.
      - Tokens are kept in C(/hab/sup/default/tokens.env), not in the systemd unit. An unmanaged supervisor gets them
        too.
      - If the supervisor's flags, tokens or control secret change, systemd restarts it. Stop an unmanaged supervisor
        yourself with C(hab sup term), and then run the role.
      - A service is loaded again with C(--force) if its flags have changed, or if something else loaded it. Its last
        flags are kept in C(/hab/user/<package>/.handoff-load-v1).
    author: The handoff.terraform maintainers
    options:
      habitat_accept_license:
        description: Accept Habitat's licence. V(false) needs a O(habitat_version) of 0.79.0 or older.
        type: bool
        required: true
      habitat_version:
        description: The version of C(hab) and of the supervisor to install. The default is the latest.
        type: str
      habitat_skip_install:
        description: Never run the installer. It is not run anyway where C(hab) is found.
        type: bool
        default: false
      habitat_installer_url:
        description: The install script.
        type: str
        default: https://raw.githubusercontent.com/habitat-sh/habitat/main/components/hab/install.sh
      habitat_use_sudo:
        description: Work as root, through C(become).
        type: bool
        default: true
      habitat_service_type:
        description: What keeps the supervisor running. With V(unmanaged) it is only detached.
        type: str
        choices: [systemd, unmanaged]
        default: systemd
      habitat_service_name:
        description: The name of the supervisor's systemd unit.
        type: str
        default: hab-supervisor
      habitat_permanent_peer:
        description: Make this supervisor a permanent peer of its ring.
        type: bool
        default: false
      habitat_listen_ctl:
        description: The address and port of the control gateway. The role's C(hab svc) commands call it too.
        type: str
      habitat_listen_gossip:
        description: The address and port for gossip.
        type: str
      habitat_listen_http:
        description: The address and port of the HTTP gateway.
        type: str
      habitat_http_disable:
        description: Turn the HTTP gateway off.
        type: bool
        default: false
      habitat_url:
        description: The Builder that the supervisor updates itself from.
        type: str
      habitat_channel:
        description: The channel that the supervisor updates itself from.
        type: str
      habitat_auto_update:
        description: Let the supervisor update itself.
        type: bool
        default: false
      habitat_events:
        description: The service group that receives the supervisor's events.
        type: str
      habitat_organization:
        description: The organization of the supervisor and its services.
        type: str
      habitat_peers:
        description: Supervisors to join, each an address with an optional port.
        type: list
        elements: str
      habitat_peer:
        description: Peers as flags, such as C(--peer 10.0.0.1 --peer 10.0.0.2). Prefer O(habitat_peers).
        type: str
      habitat_ring_key:
        description: The name of the key that encrypts gossip.
        type: str
      habitat_ring_key_content:
        description: The contents of that key.
        type: str
        no_log: true
      habitat_ctl_secret:
        description: The secret of the control gateway.
        type: str
        no_log: true
      habitat_builder_auth_token:
        description: The token for private packages on Builder.
        type: str
        no_log: true
      habitat_gateway_auth_token:
        description: The token that the HTTP gateway asks for.
        type: str
        no_log: true
      habitat_service:
        description: The services to load, in order. Each item is one C(service) block.
        type: list
        elements: dict
        options:
          name:
            description: The package, as C(origin/name) with an optional version and release.
            type: str
            required: true
          topology:
            description: How the members of the service group relate.
            type: str
            choices: [leader, standalone]
          strategy:
            description: How the service is updated.
            type: str
            choices: [none, rolling, at-once]
          channel:
            description: The channel to install and update from.
            type: str
          url:
            description: The Builder to install and update from.
            type: str
          group:
            description: The service group to join.
            type: str
          user_toml:
            description: The service's configuration, as TOML.
            type: str
            no_log: true
          service_key:
            description: The contents of the service group's key.
            type: str
            no_log: true
          binds:
            description: Binds, each as C(alias:service.group).
            type: list
            elements: str
          bind:
            description: More binds. Each item is one C(bind) block.
            type: list
            elements: dict
            options:
              alias:
                description: The name under which the package knows the bind.
                type: str
                required: true
              service:
                description: The service to bind to.
                type: str
                required: true
              group:
                description: That service's group.
                type: str
                required: true
          application:
            description: Has no effect, as in Terraform.
            type: str
          environment:
            description: Has no effect, as in Terraform.
            type: str
