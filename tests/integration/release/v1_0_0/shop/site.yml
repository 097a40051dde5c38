- hosts: tag_Role_web
  gather_facts: false
  tasks:
    - name: remote_exec
      handoff.terraform.remote_exec:
        inline: ["echo {{ tf_outputs.greeting }}"]
        once: join
        triggers: {version: 1, peers: [a, b]}

    - name: loop
      handoff.terraform.remote_exec:
        inline: ["echo {{ item.name }}"]
        once: users
      loop: [{name: ann}, {name: bo}]

    - name: file
      handoff.terraform.file:
        content: "{{ tf_id }}"
        destination: "{{ inventory_hostname }}.id"
        once: id

    - name: local_exec
      handoff.terraform.local_exec:
        command: echo "$App__Name"
        environment: "{{ {'App': {'Name': inventory_hostname}} | handoff.terraform.to_env }}"
        once: note

- hosts: localhost
  gather_facts: false
  vars:
    backend: {path: shop.tfstate}
  tasks:
    - name: local_exec without a machine
      handoff.terraform.local_exec:
        command: echo announced
        once: announce

    - name: folder
      handoff.terraform.file:
        source: site
        destination: /srv/www
      environment:
        XDG_STATE_HOME: /srv/machine/home/.local/state

    - name: apply
      handoff.terraform.apply:
        project_path: .
        backend_config: "{{ backend }}"
        variables: "{{ handoff_variables }}"
      register: applied

    - name: read
      ansible.builtin.debug:
        msg:
          - "{{ applied.outputs.greeting.value }}"
          - "{{ applied.created + applied.updated + applied.replaced + applied.destroyed }}"
          - "{{ lookup('handoff.terraform.output', 'greeting', backend_config=backend) }}"
          - "{{ query('handoff.terraform.resource', 'terraform_data.web', attribute='input.name', backend_config=backend) }}"
