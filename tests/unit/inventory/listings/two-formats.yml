group_variables:
  tf_source_legacy_0_11: {tf_source: legacy-0.11, tf_workspace: default}
  tf_source_v4_terraform_1_15: {tf_source: v4.terraform-1.15, tf_workspace: default}
groups:
  tag_Name_jenkins: [jenkins]
  tag_Name_sp_1: [sp-1]
  tag_Name_sp_2: [sp-2]
  tag_Name_web: [web]
  tag_group_name_sp: [sp-1, sp-2]
  tag_kubernetes_io_cluster_shop_owned: [sp-1, sp-2]
  tag_kubernetes_io_role_node: [web]
  terraform: [jenkins, sp-1, sp-2, web]
  tf_source_legacy_0_11: [jenkins, sp-1, sp-2]
  tf_source_v4_terraform_1_15: [web]
hosts:
  jenkins:
    ansible_host: 203.0.113.98
    tf_address: aws_instance.jenkins
    tf_id: i-0d892ccabc4399ece
    tf_private_ip: 10.124.211.150
    tf_public_ip: 203.0.113.98
    tf_tags: {Name: jenkins}
    tf_type: aws_instance
    tf_zone: eu-central-1a
  sp-1:
    ansible_host: 203.0.113.76
    tf_address: aws_instance.sp[0]
    tf_id: i-9f56725e80a249bed
    tf_index: 0
    tf_private_ip: 10.138.151.70
    tf_public_ip: 203.0.113.76
    tf_tags: {Name: sp-1, group_name: sp, kubernetes.io/cluster/shop: owned}
    tf_type: aws_instance
    tf_zone: eu-central-1a
  sp-2:
    ansible_host: 203.0.113.191
    tf_address: aws_instance.sp[1]
    tf_id: i-bcfa95d8ad86bb410
    tf_index: 1
    tf_private_ip: 10.172.118.181
    tf_public_ip: 203.0.113.191
    tf_tags: {Name: sp-2, group_name: sp, kubernetes.io/cluster/shop: owned}
    tf_type: aws_instance
    tf_zone: eu-central-1a
  web:
    ansible_host: 203.0.113.146
    tf_address: aws_instance.web["a.b"]
    tf_id: i-6690b3f046bd0306f
    tf_index: a.b
    tf_private_ip: 10.215.27.186
    tf_public_ip: 203.0.113.146
    tf_tags: {Name: web, kubernetes.io/role: node}
    tf_type: aws_instance
    tf_zone: us-east-1a
warnings: []
