#!/usr/bin/env bash
# Takes the gallery's pictures. The arguments are the command that runs the viewer.
set -euo pipefail
cd "$(dirname "$0")"

while read -r name moment camera target; do
    "$@" run "../../../runtime/effects/$name.ron" --hdr --floor --size 400x400 --png "$name.png" \
        --seek "$moment" --camera "$camera" --look-at "$target" </dev/null
done <<'SHOTS'
explosion 0.45 20,12,10 0,2.2,0
muzzle_flash 0.825 35,10,2.2 0.2,1.25,0
rain 0.5 25,15,6 0,1.2,0
lightning 0.18 15,8,8 -0.5,2.1,0
sword_trail 0.78 15,8,4.6 0,1.5,0
portal 0.5 25,8,6 0,1.6,0
tornado 0.5 25,5,14 0,4.3,0
burning_mesh 0.3 20,10,5 0,1.5,0
dissolve 1.4 20,10,4 0.1,1.2,0
shockwave 0.27 25,28,11 0,0,0
heat_haze 0.5 15,35,2.6 0,0.45,0
hail 2 20,20,5 0,0.8,0
SHOTS
