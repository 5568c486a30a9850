#!/bin/bash
# Starts a KDC for LAB.TEST in the current folder, with a user and the desktop's machine key in ./keytab.
# It is Heimdal's: RDP uses user-to-user tickets, for which MIT's would need the machine's account to have an alias.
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
"${admin[@]}" add --use-defaults --random-key 'desktop.lab.test$' TERMSRV/desktop.lab.test
"${admin[@]}" ext_keytab "--keytab=$PWD/keytab" 'desktop.lab.test$'
/usr/lib/heimdal-servers/kdc "--config-file=$KRB5_CONFIG" --addresses=127.0.0.1 "--ports=$1" &
until ss -Hltn sport = "$1" | grep -q .; do
    kill -0 $!
    sleep 0.05
done
