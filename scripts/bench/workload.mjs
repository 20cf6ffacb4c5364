/** The benchmark's task: one `write` call, a final message and a `file_exists` check. */
export function task(index, fields) {
  const file = `f${index}.txt`;
  const expectations = [{ type: "file_exists", paths: [file] }];
  return { title: `Task ${index}`, description: `Write ${file}.`, expectations, ...fields };
}

export function tasks(count, fieldsOf) {
  return Array.from({ length: count }, (_, index) => task(index, fieldsOf?.(index)));
}

export function chain(count) {
  return tasks(count, (index) => index > 0 && { dependsOn: [`Task ${index - 1}`] });
}
