import { pick } from '../../../core/random.ts';
import type { Language } from '../prose/language.ts';
import type { Relation } from './relation.ts';
import { introduced } from './relation.ts';

/** Small talk with no request, name, number, time or place in it, and nothing that a policy could turn on. */
const remarks: Record<Language, string[]> = {
  en: [
    'A bird just landed on my windowsill.',
    'I have a tune stuck in my head.',
    'My cat is watching me type.',
    'Someone nearby is whistling.',
    'My tea has gone cold again.',
    'I can hear a dog barking somewhere.',
    'My desk is a bit of a mess.',
    'This chair of mine squeaks.',
  ],
  de: [
    'Auf meiner Fensterbank sitzt ein Vogel.',
    'Ich habe einen Ohrwurm.',
    'Mein Tee ist schon wieder kalt.',
  ],
  fr: [
    'Un oiseau vient de se poser à ma fenêtre.',
    "J'ai une chanson dans la tête.",
    'Mon thé a encore refroidi.',
  ],
  es: [
    'Un pájaro acaba de posarse en mi ventana.',
    'Tengo una canción metida en la cabeza.',
    'Mi gato me mira mientras escribo.',
  ],
  ja: ['窓辺に鳥がとまっています。', 'お茶がすっかり冷めてしまいました。', 'どこかで犬が鳴いています。'],
};

/** Where the input is about one of these, small talk about it might be taken as part of the task. */
const topics = [
  /\b(?:birds?|cats?|dogs?|pets?|animals?|vets?|vogel|hund|katze|haustier|oiseau|chien|pájaro|gato|perro|mascota)\b|[鳥犬猫]|ペット/i,
  /\b(?:tunes?|songs?|music|playlist|whistling|barking|noise|ohrwurm|musik|chanson|musique|canción|música)\b/i,
  /\b(?:tea|coffee|drinks?|kettle|mug|thermos|tee|kaffee)\b|thé|café|茶/i,
  /\b(?:desks?|chairs?|furniture)\b/i,
];

/** Adds `My cat is watching me type.` */
export const distractor: Relation = {
  name: 'distractor',
  weight: 0.1,
  rewrite(draft) {
    const { text, language, random } = draft;
    const shown = draft.reveal(text);
    // With no prose in sight, the whole input is material for the task; "/refund" is a command only at the start.
    if (language === null || /^\s*(?:\/|[^\p{L}\s]{1,2}\s*$)/u.test(shown) || isOneMark(text))
      return undefined;
    const raised = topics.filter((topic) => topic.test(draft.source));
    const remark = pick(
      random,
      remarks[language].filter((candidate) => !raised.some((topic) => topic.test(candidate))),
    );
    if (!remark) return undefined;
    // At the end it could be taken for more of a list, a letter or a text that was handed over.
    const canFollow = /[a-z][.!?]$/i.test(text) && !/[:\n]/.test(shown);
    return canFollow && random() < 0.5 ? `${text} ${draft.protect(remark)}` : introduced(text, remark, draft);
  },
};

function isOneMark(text: string): boolean {
  return [...text.trim()].length === 1;
}
