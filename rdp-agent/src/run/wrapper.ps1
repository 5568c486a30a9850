# Runs the command in the folder that RDP_AGENT_SCRIPT names, so that an error gives exit code 1 and plain text.
# It has to suit Windows PowerShell 5.1 too, and to hold no double quote, because it travels as one argument.
$ErrorActionPreference = 'Stop'
$ProgressPreference = 'SilentlyContinue'
$rdpFolder = $env:RDP_AGENT_SCRIPT
$env:RDP_AGENT_SCRIPT = $null
$OutputEncoding = [Text.UTF8Encoding]::new($false)
try { [Console]::OutputEncoding = $OutputEncoding; [Console]::InputEncoding = $OutputEncoding } catch {}
# PowerShell reads other programs' output in this encoding, and writes its own in it.
if ($env:RDP_AGENT_ENCODING) {
    $rdpEncoding = $env:RDP_AGENT_ENCODING
    $env:RDP_AGENT_ENCODING = $null
    if ($rdpEncoding -as [int]) { $rdpEncoding = [int]$rdpEncoding }
    [Console]::OutputEncoding = [Text.Encoding]::GetEncoding($rdpEncoding)
}

$rdpErrors = $null
$rdpText = [IO.File]::ReadAllText([IO.Path]::Combine($rdpFolder, 'script'))
$rdpTree = [Management.Automation.Language.Parser]::ParseInput($rdpText, [ref]$null, [ref]$rdpErrors)
if ($rdpErrors) {
    $rdpAt = $rdpErrors[0].Extent
    $rdpError = '{0} {1} {2}' -f $rdpAt.StartLineNumber, $rdpAt.StartColumnNumber, $rdpErrors[0].Message
    [IO.File]::WriteAllText([IO.Path]::Combine($rdpFolder, 'error'), $rdpError)
    exit 1
}
$rdpBlock = $rdpTree.GetScriptBlock()
$rdpReadsInput = $rdpTree.Find({ $args[0].VariablePath.UserPath -eq 'input' }, $false)
[IO.File]::WriteAllText([IO.Path]::Combine($rdpFolder, 'accepted'), '')

$global:LASTEXITCODE = 0
& {
    $rdpIsExiting = $true
    try {
        if ($rdpReadsInput) {
            & { while ($null -ne ($line = [Console]::In.ReadLine())) { $line } } | & $rdpBlock
        } else {
            & $rdpBlock
        }
        $rdpIsExiting = $false
    } catch {
        $rdpIsExiting = $false
        $global:LASTEXITCODE = 1
        # The inner exceptions are where a COM error's own message is.
        $rdpLead = 'ERROR:'
        for ($rdpCause = $_.Exception; $rdpCause; $rdpCause = $rdpCause.InnerException) {
            [Console]::Error.WriteLine(('{0} {1}: {2}' -f $rdpLead, $rdpCause.GetType().FullName, $rdpCause.Message))
            $rdpLead = 'caused by'
        }
        if ($_.InvocationInfo) { [Console]::Error.WriteLine($_.InvocationInfo.PositionMessage) }
        [Console]::Error.WriteLine($_.ScriptStackTrace)
    } finally {
        # PowerShell holds a table back for 300 ms to size its columns, and exit discards it. Any later output brings it
        # out, and a row that belongs to no table prints nothing itself.
        if ($rdpIsExiting) {
            [Threading.Thread]::Sleep(320)
            try { $rdpRow = ([pscustomobject]@{ a = 1 } | Format-Table)[2]; $rdpRow.outOfBand = $true; $rdpRow } catch {}
        }
    }
} | Out-Default
exit $global:LASTEXITCODE
