#pragma once

#include "formats/source.h"

namespace gateline {

/// Unpacks a raw Deflate stream.
SourcePtr inflate(SourcePtr packed);

/// Unpacks all the members of a gzip stream.
SourcePtr gunzip(SourcePtr packed);

/// Unpacks a raw Deflate64 stream, which Windows writes for large files and no packaged library reads.
SourcePtr inflate64(SourcePtr packed);

}  // namespace gateline
