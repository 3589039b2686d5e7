FROM localhost/bash
