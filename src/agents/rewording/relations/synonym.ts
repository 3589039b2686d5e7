import { pick } from '../../../core/random.ts';
import { type Relation, spliced } from './relation.ts';

const opening = String.raw`(?<=^|[.!?] |\n)`;
const order = String.raw`(?<=^|[.!?] |\n|please |kindly |you |(?:want|like|need|wish) to )`;
const object = '(?= (?:me|my|the|an?|your|our)\\b)';

/**
 * Each phrase is matched only where it has one sense. Words that may name a tool or a state, such as
 * refund, cancel, order and delete, have no synonyms here.
 */
const table: [source: string, ...synonyms: string[]][] = [
  [`${opening}please(?= [a-z])`, 'kindly'],
  [`${opening}kindly(?= [a-z])`, 'please'],
  [`${opening}can you(?= [a-z])`, 'could you', 'would you'],
  [`${opening}(?:could|would) you(?= please )`, 'can you'],
  [`${opening}what is(?= [^.!\n]{1,200}\\?)`, "what's"],
  [`${opening}what's(?= (?:the|my|your) )`, 'what is'],
  [`${opening}(?:hi|hey)(?=[,!.]| there)`, 'hello'],
  [`${opening}hello(?=[,!.]| there)(?!, world)`, 'hi'],
  [`${opening}thanks(?=[,!.]| for )`, 'thank you', 'many thanks'],
  [`${opening}thank you(?=[,!.]| for )`, 'thanks', 'many thanks'],
  [`(?<=${opening}(?:I|you|we) )want to(?= [a-z])`, 'would like to', 'wish to'],
  [`(?<=${opening}(?:I|you|we) )would like to(?= [a-z])`, 'want to', 'wish to'],
  [`(?<=${opening}(?:I|you|we) )need to(?= [a-z])`, 'have to'],
  [`${opening}I'd like(?= )`, 'I would like'],
  [`${opening}I am(?= \\S)`, "I'm"],
  [`${opening}I'm(?= \\S)`, 'I am'],
  [`${opening}you are(?= \\S)`, "you're"],
  [`${order}buy${object}`, 'purchase'],
  [`${order}purchase${object}`, 'buy'],
  [`${order}calculate(?= )`, 'compute', 'work out'],
  [`${order}compute${object}`, 'calculate'],
  [`${order}tell me(?= (?:the|what|when|where|how|if|whether|which) )`, 'let me know'],
  [`${order}let me know(?= (?:the|what|where|how|whether|which) )`, 'tell me'],
  [`${order}make sure(?= (?:that|the|all|it) )`, 'ensure'],
  [`${order}ensure(?= (?:that|the|all|it) )`, 'make sure'],
  [`${order}figure out(?= (?:how|what|why|which) )`, 'work out'],
  [`${order}fix(?= (?:the|this) (?:bug|typo|error)\\b)`, 'correct'],
  ['(?<=\\bI |, |\\bwas )bought(?= (?:on|in|at|for|from|an?|the|it|this)\\b)', 'purchased'],
  ['(?<=\\bI |, |\\bwas )purchased(?= (?:on|in|at|for|from|an?|the|it|this)\\b)', 'bought'],
  ['(?<=\\b(?:my|your) )upcoming(?= [a-z])', 'forthcoming'],
  ['as soon as possible', 'as soon as you can'],
  ['right away', 'immediately'],
];

const phrases = table.map(([source, ...synonyms]) => ({
  pattern: new RegExp(`\\b${source}\\b`, 'gi'),
  synonyms,
}));

/** `I want to` → `I would like to`. */
export const synonym: Relation = {
  name: 'synonym',
  weight: 0.05,
  rewrite({ text, language, random }) {
    if (language !== 'en') return undefined;
    const found = pick(
      random,
      phrases.flatMap(({ pattern, synonyms }) =>
        [...text.matchAll(pattern)].map((match) => ({ match, synonyms })),
      ),
    );
    const replacement = found && pick(random, found.synonyms);
    if (!found || !replacement) return undefined;
    const { 0: phrase, index } = found.match;
    return spliced(text, index, phrase.length, casedLike(phrase, replacement));
  },
};

function casedLike(model: string, text: string): string {
  if (model === model.toUpperCase()) return text.toUpperCase();
  return /^[A-Z]/.test(model) ? text.charAt(0).toUpperCase() + text.slice(1) : text.toLowerCase();
}
