function Install-Project($project, $channel, $version) {
    sh /opt/stand_ins/install-chef.sh -v $version -c $channel
}
