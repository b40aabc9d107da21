# The browser in which the console is tested.
apt-get install -y -qq chromium >/dev/null
