# The browser in which the console is tested.
DEBIAN_FRONTEND=noninteractive apt-get install -y -qq chromium >/dev/null
