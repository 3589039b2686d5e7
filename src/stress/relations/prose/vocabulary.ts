export function words(list: string): Set<string> {
  return new Set(list.trim().split(/\s+/));
}

/** Everyday words of requests that stay recognisable with one slip of the fingers. */
export const sturdyWords = words(`
  about account address afternoon again already amount another answer anything appointment arrange arrived
  available because before between booking bought calculate cancel change charged cheapest check confirm could
  create customer damaged delete delivered delivery describe details different everything exchange explain
  flight flights following help however immediately information insurance invoice morning need order ordered
  package passenger payment please possible prefer prepare problem provide purchase purchased question really
  received recent refund remove replace request reservation reserve return schedule send should something
  thank thanks ticket transfer travel upcoming update upgrade want weather what when where which with would
`);

/** Common in other languages too, so no evidence that a text is English. */
export const sharedWords = words(`
  a all also am an are as at be by call card come date do for go had has have he her i in information is it item
  just list look mail me meeting message my name of on option or order package pay plan possible question report
  reservation run service so start stop take team test ticket to total transfer update upgrade use want was we will
`);

/**
 * The only English words that built-in relations respell. A word that is not here may be a name or an
 * identifier, even in lower case.
 */
export const englishWords = new Set([
  ...sturdyWords,
  ...sharedWords,
  ...words(`
    add after agent and any apply ask asks back bag bags been book booked bring broken build business but buy can
    capital cheap choose class close compute convert cost current day days dear did does each economy email every
    fails failing find finish fix fly from get gift give good hello here hey hi his hotel how i'd i'll i'm i've if
    implement into it's its keep kindly know last late let like long make many more most move much must new next now
    only open other our out over paid pass passes people price put read room same seat see set she ship shipped show
    some soon sorry still sum sure table tell tests than that the their them then there these they this those time
    today tomorrow trip try until up using very weighs were what's while who why work write wrong yesterday you
    you're your
  `),
]);
