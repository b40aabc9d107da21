# Virtual sound devices, for `tertulia talk`.
apt-get install -y -qq --no-install-recommends pulseaudio pulseaudio-utils libasound2-plugins >/dev/null
