#!/bin/bash
awk -F, '{ sum += $2 } END { print sum }' sales.csv >total.txt
