// Words only hint: Total is also a company, and no list holds every language. Arithmetic decides.
import type { Row } from '../grid.js';

const TOTAL = [
  '(?:sub|sous|sotto|del|tussen|eind|grand|overall|running|net)?[- ]?(?:tota(?:ls?|le[sn]?|li|al|ux|is|lt)|sum(?:ma|a|me|ă)?)',
  '(?:zwischen|gesamt|end|teil)(?:summe|ergebnis|betrag)|(?:ins)?gesamt|ergebnis|zusammen|somm[ae]|ensemble|soma|overall|tot\\.|^[Σ∑計计계]$',
  'i ?alt|sammanlagt|samtals|yhteensä|välisumma|kokku|kopā|iš viso|razem|ogółem|łącznie|celkem|(?:mezi)?součet|spolu',
  'skupaj|ukupno|összesen|(?:rész|vég)összeg|(?:genel |ara )?toplam|jumlah|tổng(?: cộng)?|kabuuan|jumla|(?:γενικό )?σύνολο',
  '(?:общий |поды)?итого?|всего|сумма|разом|[ув]сього|общо|укупно|(?:ال)?(?:مجموع|[إا]جمالي)|جمع(?: کل)?|סה["״]כ|סך הכל|कुल(?: योग)?|योग|মোট',
].join('|');
/** In scripts that put no space between words. */
const JOINED_TOTAL = '[合小総總总累共集][計计]|総数|總數|总数|总和|[합소총]계|(?:ยอด)?รวม(?:ทั้งหมด|ทั้งสิ้น)?';
const STATISTIC = 'min(?:imum)?|max(?:imum)?|count|std(?:ev)?|m[eé]dia';
const MEAN = 'average|mean|avg|median|durchschnitt|mittelwert|moyenne|gemiddelde?|promedio|среднее|平均|평균';
const ALL =
  'all|both|combined|alle|tous|toutes|tod[oa]s|tutt[ie]|все|全体|全部|全国|전체|전국|(?:world|worldwide|global|national|welt|monde|mundo|eu|oecd|euro area|european union)(?!\\s+\\w\\w\\w)';
const PART =
  'of which|thereof|davon|darunter|dont(?! know)|di cui|de los cuales|dos quais|waarvan|varav|heraf|hvorav|josta|w tym|z toho|в том числе|из них|うち|其中';

const PATTERNS = [
  ['total', new RegExp(`^\\P{L}*(?:${TOTAL}|${JOINED_TOTAL})(?: g[eé]n[eé]ra+le?| geral)?\\P{L}*$`, 'iu')],
  ['part', new RegExp(`^\\P{L}*(?:${PART})(?![a-z])`, 'iu')],
  ['statistic', new RegExp(`^(?:${STATISTIC})\\P{L}*$|(?<!\\p{L})(?:${MEAN})\\P{L}*$`, 'iu')],
  ['phrase', new RegExp(`(?<!\\p{L})(?:${TOTAL})(?!\\p{L})|${JOINED_TOTAL}`, 'iu')],
  ['all', new RegExp(`^(?:${ALL})(?![\\p{L}-])`, 'iu')],
] as const;
/** Far quicker than the patterns, as it needs no Unicode classes, and true of all that they match. */
const MAY_MATCH = new RegExp([TOTAL, JOINED_TOTAL, MEAN, PART, `^(?:${STATISTIC}|${ALL})`].join('|'), 'i');
const MAX_LABEL_CHARS = 60;

/** `Total`; `of which retail`; `Class average`; `North total` or `Total Recall`; `All regions`. */
export type Label = (typeof PATTERNS)[number][0];

export function readLabel(text: string): Label | undefined {
  if (text.length > MAX_LABEL_CHARS || !MAY_MATCH.test(text)) return undefined;
  return PATTERNS.find(([, pattern]) => pattern.test(text))?.[0];
}

export function rowLabel({ cells }: Row): Label | undefined {
  const labels = cells.map((cell) => typeof cell === 'string' && readLabel(cell));
  return PATTERNS.find(([label]) => labels.includes(label))?.[0];
}

export const hasTotalLabel = (row: Row) => ['total', 'phrase'].includes(rowLabel(row) ?? '');
