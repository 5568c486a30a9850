#!/bin/bash
# Starts a KDC for LAB.TEST in the current folder.
# It is Heimdal's: RDP uses user-to-user tickets, which need an alias for the machine's account, and MIT's has none.
# Usage: kdc.sh PORT USER PASSWORD
set -euo pipefail
export KRB5_CONFIG=$PWD/krb5.conf
cat >krb5.conf <<END
[libdefaults]
default_realm = LAB.TEST
dns_canonicalize_hostname = false
[realms]
LAB.TEST = {
    kdc = 127.0.0.1:$1
}
[kdc]
database = {
    dbname = $PWD/principals
    log_file = $PWD/principals.log
}
[logging]
kdc = FILE:$PWD/kdc.log
END
admin=(kadmin.heimdal --local "--config-file=$KRB5_CONFIG")
"${admin[@]}" init --realm-max-ticket-life=1d --realm-max-renewable-life=1d LAB.TEST
"${admin[@]}" add --use-defaults "--password=$3" "$2"
"${admin[@]}" add --use-defaults "--password=$3" --attributes=disallow-all-tix disabled
"${admin[@]}" add --use-defaults "--password=$3" --pw-expiration-time=2001-01-01 expired
# The scripted server's sspi takes a salt that the KDC leaves unsaid for an empty one.
printf '[kadmin]\ndefault_keys = aes256-cts-hmac-sha1-96:pw-salt:\n' >>krb5.conf
"${admin[@]}" add --use-defaults --password=machine-key TERMSRV/desktop.lab.test
"${admin[@]}" add --use-defaults --password=gateway-key HTTP/localhost
"${admin[@]}" modify --alias=machine TERMSRV/desktop.lab.test
/usr/lib/heimdal-servers/kdc "--config-file=$KRB5_CONFIG" --addresses=127.0.0.1 "--ports=$1" &
until ss -Hltn sport = "$1" | grep -q .; do
    kill -0 $!
    sleep 0.05
done
