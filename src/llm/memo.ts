/** Calls `work` once for each object, which must never change. Each request holds the whole conversation again. */
export function onceEach<In extends object, Out>(work: (input: In) => Out): (input: In) => Out {
  const known = new WeakMap<In, Out>();
  return (input) => {
    const output = known.get(input) ?? work(input);
    known.set(input, output);
    return output;
  };
}
