export async function bundleTui() {
  return [];
}
