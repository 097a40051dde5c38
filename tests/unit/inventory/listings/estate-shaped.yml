group_variables:
  terraform:
    tf_outputs: {cluster_name: shop-prod}
    tf_source: estate
    tf_workspace: default
groups:
  bastion: [bastion_10.20.1.10]
  k8s: [k8s_10.20.2.30, k8s_10.20.2.31]
  terraform: [bastion_10.20.1.10, 10.20.2.40, k8s_10.20.2.30, k8s_10.20.2.31, web_10.20.1.20, web_10.20.1.21, web_10.20.1.22]
  tf_zone_eu_central_1a: [bastion_10.20.1.10, web_10.20.1.20, web_10.20.1.21, web_10.20.1.22]
  tf_zone_eu_central_1b: [10.20.2.40, k8s_10.20.2.30, k8s_10.20.2.31]
  web: [web_10.20.1.20, web_10.20.1.21, web_10.20.1.22]
  web_ips: [web_10.20.1.20, web_10.20.1.21, web_10.20.1.22]
hosts:
  10.20.2.40:
    ansible_host: ip-10-20-2-40.eu-central-1.compute.internal
    tf_address: aws_instance.jenkins
    tf_attributes: {instance_type: t3.small}
    tf_id: i-98fb2ec8ca5a52db2
    tf_private_ip: 10.20.2.40
    tf_tags: {Project: shop}
    tf_type: aws_instance
    tf_zone: eu-central-1b
  bastion_10.20.1.10:
    ansible_host: ip-10-20-1-10.eu-central-1.compute.internal
    tf_address: aws_instance.bastion
    tf_attributes: {instance_type: t3.micro}
    tf_id: i-efdcc51f7b5a0e2ee
    tf_private_ip: 10.20.1.10
    tf_public_ip: 198.51.100.86
    tf_tags: {Environment: prod, Name: bastion, Project: shop, Role: bastion}
    tf_type: aws_instance
    tf_zone: eu-central-1a
  k8s_10.20.2.30:
    ansible_host: ip-10-20-2-30.eu-central-1.compute.internal
    tf_address: aws_instance.k8s["master"]
    tf_attributes: {instance_type: t3.medium}
    tf_id: i-d51180e1802fbc690
    tf_index: master
    tf_private_ip: 10.20.2.30
    tf_tags: {Environment: staging, Name: k8s-master, Note: '{{ 7 * 7 }}', Owner: Équipe Données, Project: shop, Role: k8s}
    tf_type: aws_instance
    tf_zone: eu-central-1b
  k8s_10.20.2.31:
    ansible_host: ip-10-20-2-31.eu-central-1.compute.internal
    tf_address: aws_instance.k8s["worker.eu-1"]
    tf_attributes: {instance_type: t3.medium}
    tf_id: i-f66d246c2a5abbbab
    tf_index: worker.eu-1
    tf_private_ip: 10.20.2.31
    tf_tags: {Environment: staging, Name: k8s-worker.eu-1, Note: '{{ 7 * 7 }}', Owner: Équipe Données, Project: shop, Role: k8s}
    tf_type: aws_instance
    tf_zone: eu-central-1b
  web_10.20.1.20:
    ansible_host: ip-10-20-1-20.eu-central-1.compute.internal
    tf_address: aws_instance.web[0]
    tf_attributes: {instance_type: t3.large}
    tf_id: i-e2c868957e7636154
    tf_index: 0
    tf_private_ip: 10.20.1.20
    tf_public_ip: 203.0.113.197
    tf_tags: {Environment: prod, Name: web, Project: shop, Role: web, kubernetes.io/cluster/shop: owned}
    tf_type: aws_instance
    tf_zone: eu-central-1a
  web_10.20.1.21:
    ansible_host: ip-10-20-1-21.eu-central-1.compute.internal
    tf_address: aws_instance.web[1]
    tf_attributes: {instance_type: t3.large}
    tf_id: i-00ac2753d4b8e68d9
    tf_index: 1
    tf_private_ip: 10.20.1.21
    tf_public_ip: 203.0.113.9
    tf_tags: {Environment: prod, Name: web, Project: shop, Role: web, kubernetes.io/cluster/shop: owned}
    tf_type: aws_instance
    tf_zone: eu-central-1a
  web_10.20.1.22:
    ansible_host: ip-10-20-1-22.eu-central-1.compute.internal
    tf_address: aws_instance.web[2]
    tf_attributes: {instance_type: t3.large}
    tf_id: i-1848b8c4bd6ba771d
    tf_index: 2
    tf_private_ip: 10.20.1.22
    tf_public_ip: 203.0.113.233
    tf_tags: {Environment: prod, Name: web, Project: shop, Role: web, kubernetes.io/cluster/shop: owned}
    tf_type: aws_instance
    tf_zone: eu-central-1a
warnings: ['The machines of aws_autoscaling_group.workers are not in the inventory. To get them, set `autoscaling: true`.
    To do without them, set `machine_types: {aws_autoscaling_group: {skip_if: id}}`.']
