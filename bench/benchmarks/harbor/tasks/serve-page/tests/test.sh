#!/bin/bash
if wget -qO- http://127.0.0.1:8080/ | grep -q open; then echo 1; else echo 0; fi >/logs/verifier/reward.txt
