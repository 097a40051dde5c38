---
ansible_user: ec2-user
