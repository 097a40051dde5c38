---
- name: Write the home page
  handoff.terraform.file:
    content: "The shop, on {{ inventory_hostname }} from the image {{ tf_tags.Image }}\n"
    destination: ~/www/index.html
