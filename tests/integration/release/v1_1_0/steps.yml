- hosts: terraform
  gather_facts: false
  tasks:
    - name: remote_exec
      handoff.terraform.remote_exec:
        inline: ["echo joined"]
        once: join
        triggers: {version: 1, peers: [a, b]}

    - name: file
      handoff.terraform.file:
        content: "{{ tf_id }}"
        destination: "{{ inventory_hostname }}.id"
        once: id

    - name: local_exec
      handoff.terraform.local_exec:
        command: echo {{ item }}
        once: note
        triggers: "{{ version | default(1) }}"
      loop: [ann, bo]

- hosts: localhost
  gather_facts: false
  tasks:
    - name: local_exec without a machine
      handoff.terraform.local_exec:
        command: echo announced
        once: announce
