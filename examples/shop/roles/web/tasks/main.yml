---
- name: Write the page about this machine
  handoff.terraform.file:
    content: "This is {{ inventory_hostname }} at {{ tf_private_ip }}.\n"
    destination: ~/www/about.txt
