resource "terraform_data" "loop" {
  provisioner "local-exec" {
    command = "for word in a b; do ansible-playbook -e word=$word note.yml; done"
  }
  provisioner "local-exec" {
    when    = destroy
    command = "ansible-playbook -e word=gone note.yml"
  }
}
