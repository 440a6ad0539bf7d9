# Writes every .wgsl file under FOLDER into the C++ file OUTPUT, as NAMESPACE::kernel_files().

file(GLOB_RECURSE names RELATIVE ${FOLDER} ${FOLDER}/*.wgsl)
set(rows "")
foreach(name IN LISTS names)
  file(READ ${FOLDER}/${name} text)
  string(APPEND rows "  {\"${name}\", R\"wgsl(${text})wgsl\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"backend/gpu/shader/kernel_sources.h\"

namespace ${NAMESPACE} {
weft::gpu::KernelFiles kernel_files() {
  static constexpr weft::gpu::KernelFile files[] = {
${rows}  {}};
  return {files, std::size(files) - 1};
}
}
")
