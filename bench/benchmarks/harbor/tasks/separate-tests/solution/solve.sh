#!/bin/bash
printf '#!/bin/sh\necho hello\n' >greet
chmod +x greet
touch scratch
