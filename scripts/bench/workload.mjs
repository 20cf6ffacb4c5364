/** The benchmark's task: one `write` call, a final message and a `file_exists` check. */
export function task(index, fields) {
  const file = `f${index}.txt`;
  const expectations = [{ type: "file_exists", paths: [file] }];
  return { title: `Task ${index}`, description: `Write ${file}.`, expectations, ...fields };
}

export function tasks(count, fieldsOf) {
  return Array.from({ length: count }, (_, index) => task(index, fieldsOf?.(index)));
}

export function chain(count, fieldsOf) {
  return tasks(count, (index) => ({ dependsOn: index > 0 ? [`Task ${index - 1}`] : [], ...fieldsOf?.(index) }));
}

/** The fields of a task whose check is a command, which fails without the task's change. It runs `first` before. */
export function commandCheck(index, first = "true") {
  return { expectations: [{ type: "test", command: `${first}; test -f f${index}.txt` }] };
}
