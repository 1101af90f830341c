#ifndef KSI_ARCHIVE_RECORDS_H
#define KSI_ARCHIVE_RECORDS_H

#include <keysieve/segment.h>

/* Checks every slot and sealed record. */
KS_CHECKED ks_status ksi_records_verify(const ks_segment *segment);

#endif
