// The words around a number that give it a direction, as "fell by" does, or make it a bound, as "at least" does.

export interface Qualifiers {
  way?: 'up' | 'down';
  /** Whether it is the size of the change, its start or its end. */
  role?: 'by' | 'from' | 'to';
  bound?: 'over' | 'under' | 'exactly';
  /** An earlier "no" or "not" may turn the bound round, as in "in no event shall it exceed". */
  mayBeNegated?: boolean;
  isRough?: boolean;
  /** The words hint at a decrease, so that it may stand for a negative number. */
  falls?: boolean;
}

const pattern = (source: string) => new RegExp(source, 'iu');
const START = String.raw`(?<![\p{L}-])`;

const UP =
  'ris(?:e[sn]?|ing)|rose|gr[eo]w(?:s|n|th|ing)?|increas\\w+|climb\\w*|gain\\w*|jump\\w*|surg(?:e[sd]?|ing)|soar\\w*|rais\\w+|expand\\w*|boost\\w*|widen\\w*|doubled|tripled|up|stieg\\w*|augment\\w+|aument\\w+';
const DOWN =
  'fell|fall(?:s|en|ing)?|drop(?:s|ped|ping)?|declin\\w+|decreas\\w+|shr[aiu]nk\\w*|reduc\\w+|cut(?:s|ting)?|lower(?:ed|ing)|plung\\w+|slump\\w*|slipped|slid|dipped|narrow(?:ed|ing)|halved|down|sank|fiel|baiss\\w+|disminu\\w+';
const WAY = new RegExp(`${START}(?:(${UP}|higher|more)|${DOWN}|lower|less|fewer)(?![\\p{L}-])`, 'giu');
/** "Rose 5%", "cut its costs by 5%", "a fall in sales of 5%". */
const CHANGE_BEFORE = pattern(
  `${START}((?:(?:${UP}|${DOWN}) (?:or|and) )?(?:${UP}|${DOWN}))(?: \\p{L}+ly| (?:in )?\\d{4}(?= (?:by|um) )|(?<=growth|increase|decline|decrease) (?:is|was))?(?:(?<!up|down|growth)(?: (?!(?:${UP}|${DOWN}|and|but|to|by|from|at|than|of) )\\p{L}+){1,4}(?= (?:by|from|to) )| in \\p{L}+(?: \\p{L}+)?(?= of ))?(?: (by|of|from|to|um|auf))? (?:an? )?$`,
);
const CHANGE_AFTER = pattern(
  `^\\)?(?: (?!(?:or|and|but|with|in|to|on|at|for|of|from|by) )[\\p{L}-]+)?? (?:(?:increase|rise|gain|growth|jump|decrease|fall|drop|decline|reduction|cut)(?! or | and |/)(?![\\p{L}-])|(?<! or )(?:higher|lower|more|less|fewer)(?= than|\\s*(?:[.,;]|$)))`,
);
/** A change whose direction only its figures give. */
const MOVE_BEFORE = /\b(?:went|gone|moved|changed|shifted) from $/i;
const FALLING = `${DOWN}|loss(?:es)?|lost|deficit|contract(?:ed|ion)|lower|less|fewer|below|short(?:fall)?`;
const FALLS_BEFORE = pattern(`\\b(?:${FALLING})(?: (?!to |from |at |than |increas|rose)[a-z]+){0,3} $`);
const FALLS_AFTER = pattern(`^(?: (?!or |and |with |in )[a-z]+)? (?:${FALLING})\\b`);

const ROUGHLY = pattern(
  `(?:${START}(?:about|around|roughly|approximately|approx\\.|some|circa|close to)|[~≈]) ?(?:an? )?$`,
);
const NOT = "no|not|never|cannot|\\p{L}+n['’]t|nicht|pas";
/** Those that compare are turned round by a negation. */
const BOUND_BEFORE = pattern(
  `(?:${START}(?:${[
    '(?<over>at least|(?:a )?minimum(?: \\p{L}+)? (?:of|is|was)|upwards of|mindestens|au moins|al menos)',
    '(?<under>at most|(?<!(?:went|is|was|adds?|added) )up to|(?:a )?maximum(?: \\p{L}+)? (?:of|is|was)|capped at|nearly|almost|höchstens|bis zu)',
    '(?<exactly>exactly|precisely)',
    `(?<not>(?:${NOT}) (?:to |be ){0,2}(?:\\p{L}+ )??)?(?:${[
      '(?<above>(?:more|greater|higher|longer|larger) than(?: or equal to)?|over|above|exceed\\w*|topped|surpass\\w*|in excess of|mehr als|plus de|más de)',
      '(?<below>(?:less|fewer|lower|shorter|smaller) than(?: or equal to)?|under|below|within|weniger als|moins de|menos de)',
    ].join('|')})`,
  ].join('|')}) (?:an? )?(?:(?:total|period) of )?|(?<![-=<>]|^\\s*)(?:(?<more>>=?|≥)|(?<less><=?|≤)) ?)$`,
);
const BOUND_AFTER =
  /^\)?(?: \p{L}+)?? (?:or|and) (?:(more|above|over|higher|greater|longer|older)|less|fewer|below|under|lower|younger)\b(?! than| ?\p{Sc}?\d)/iu;
const NEGATION = pattern(`${START}(?:${NOT}|neither|nor|none|without|prohibit\\w*|forbid\\w*)(?![\\p{L}.-])`);
const NEAR = 70;

/** The one direction that some words give. */
export function findWay(text: string): Qualifiers['way'] {
  const ways = new Set(Array.from(text.matchAll(WAY), ([, up]) => (up ? 'up' : 'down')));
  return ways.size === 1 ? [...ways][0] : undefined;
}

/** `before` is the sentence up to the number and its currency, and `after` what follows its unit. */
export function readQualifiers(before: string, after: string): Qualifiers {
  let lead = before.slice(-NEAR).replace(/ {2,}/g, ' ');
  const rough = ROUGHLY.exec(lead);
  lead = lead.slice(0, rough?.index);
  const bounded = BOUND_BEFORE.exec(lead);
  const { over, under, exactly, not, above, below, more, less } = bounded?.groups ?? {};
  const [trailing, trailingOver] = BOUND_AFTER.exec(after.replace(/^\+(?! ?[\d\p{Sc}])/u, ' or more')) ?? [];
  const isOver = Boolean(over ?? above ?? more ?? (bounded ? undefined : trailingOver)) !== Boolean(not);
  const isBound = Boolean(over ?? under ?? above ?? below ?? more ?? less ?? trailing);

  const [, change, word] = CHANGE_BEFORE.exec(lead.slice(0, bounded?.index)) ?? [];
  const way = /(?:^|[ (])\+$/.test(lead) ? 'up' : findWay(change ?? CHANGE_AFTER.exec(after)?.[0] ?? '');
  const role = word === 'from' ? 'from' : word === 'to' || word === 'auf' ? 'to' : 'by';
  return {
    way,
    role: MOVE_BEFORE.test(lead) ? 'from' : way && (word || !change) ? role : undefined,
    bound: exactly ? 'exactly' : isBound ? (isOver ? 'over' : 'under') : undefined,
    mayBeNegated: Boolean((above ?? below) && !not) && NEGATION.test(before),
    isRough: rough !== null || /nearly|almost/i.test(under ?? ''),
    falls: (way === 'down' && role === 'by') || (!bounded && FALLS_BEFORE.test(lead)) || FALLS_AFTER.test(after),
  };
}

/** What two figures of the same size disagree in, of what both state. */
export function findClash(one: Qualifiers, other: Qualifiers): 'direction' | 'bound' | undefined {
  const differ = (key: keyof Qualifiers) => one[key] && other[key] && one[key] !== other[key];
  if (differ('way') || differ('role')) return 'direction';
  return differ('bound') && !one.mayBeNegated === !other.mayBeNegated ? 'bound' : undefined;
}
