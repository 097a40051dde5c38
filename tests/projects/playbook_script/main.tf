variable "playbook" { default = "note.yml" }
variable "more" { default = "-e word=second -e 'target=localhost'" }

resource "terraform_data" "all" {
  provisioner "local-exec" {
    interpreter = ["/bin/bash", "-c"]
    environment = { WORD = "first word" }
    command     = <<-EOT
      set -euo pipefail
      # Both run on the controller.
      export PLACE='in plays'
      cd plays
      echo start $PLACE >> ../out/log
      ansible-playbook -i localhost, -c local note.yml -e "word='$WORD' target=all" &&
        echo between $PLACE >> ../out/log
      ansible-playbook ${var.more} ${var.playbook}
      echo end >> ../out/log
    EOT
  }
}
