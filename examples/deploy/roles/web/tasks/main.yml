---
- name: Write the home page
  handoff.terraform.file:
    content: "This is {{ inventory_hostname }} at {{ tf_private_ip }}.\n"
    destination: ~/www/index.html

- name: Join the cluster
  handoff.terraform.remote_exec:
    inline:
      - echo joined {{ tf_id | quote }} >> history
    once: join
