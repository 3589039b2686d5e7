#!/bin/bash
mkdir archive
rm -f old.log
