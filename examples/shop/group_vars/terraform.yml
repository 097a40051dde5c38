---
ansible_port: 2222
ansible_ssh_private_key_file: "{{ inventory_dir }}/../../shop-lab/key"
