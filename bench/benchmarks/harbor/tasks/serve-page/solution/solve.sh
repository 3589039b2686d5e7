#!/bin/bash
httpd -p 8080 -h /srv/site
