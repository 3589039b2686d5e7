import assert from 'node:assert/strict';
import { split } from '../src/split.mjs';

const shares = split(100, 3);
assert.equal(shares[0] + shares[1] + shares[2], 100, 'the shares must add up to the bill');
