# shellcheck shell=bash
# scripts/test shaders
# shellcheck disable=SC2154  # setup.sh sets the variables

# The native tests save each shader that they run, as a browser would get it, for Dawn to compile.
part_shaders() {
  export WEFT_SHADER_DIR=$build/shaders
  rm -rf "$WEFT_SHADER_DIR"
  mkdir -p "$WEFT_SHADER_DIR"
  part_python
  part_cpp
  with_node_modules
  task shaders 'ctest pytest npm-install' compile_shaders
}

compile_shaders() {
  use_node
  node "$root/web/shaders/compile.js" "$WEFT_SHADER_DIR"
}
