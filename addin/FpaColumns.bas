' Writes our columns beside a ledger. Under a filter, writing or clearing a range skips hidden rows and misplaces the
' rest, but a copy to one top cell fills every row. So every change here is such a copy.
' Each range is one column, and at least two cells long.
Option Explicit
Option Private Module

Private Const SPARE_COLUMN As Long = 10  ' on the scratch workbook's first sheet, past the list of steps

Public Sub KeepColumn(ByVal target As Range)
    Undo.Add Array("column", target, target.Value2, target.ColumnWidth, Application.WorksheetFunction.CountA(target) = 0)
End Sub

Public Sub StyleHeading(ByVal drawn As Range, ByVal lastHeading As Range)
    If lastHeading.MergeCells Then Exit Sub
    lastHeading.Copy
    drawn.Cells(1, 1).PasteSpecial xlPasteFormats
    Application.CutCopyMode = False
End Sub

Public Sub PasteColumn(ByVal target As Range, ByVal drawn As Range)
    Dim wanted As Variant, written As Variant, r As Long
    CopyDown drawn, target
    ' A finding beside the wrong row is worse than none.
    wanted = drawn.Value2
    written = target.Value2
    For r = 1 To UBound(wanted, 1)
        If CStr(written(r, 1)) <> CStr(wanted(r, 1)) Then Refuse "Excel put the results beside the wrong rows, so they were taken back. Clear the filter on sheet """ & target.Worksheet.Name & """, then try again."
    Next
End Sub

Public Sub EmptyColumn(ByVal target As Range)
    ' A column that stays inside a Table must keep a heading.
    If Not target.Cells(1, 1).ListObject Is Nothing Then Set target = Block(target.Worksheet, target.Row + 1, target.Column, LastRow(target), target.Column)
    CopyDown Spare(target), target
    target.ColumnWidth = target.Worksheet.StandardWidth
End Sub

Public Sub RestoreColumn(ByVal target As Range, ByVal values As Variant, ByVal oldWidth As Double, ByVal wasEmpty As Boolean)
    Dim source As Range, r As Long
    Set source = Spare(target)
    If wasEmpty Then
        CopyDown source, target
    Else
        For r = 1 To UBound(values, 1)
            If VarType(values(r, 1)) = vbString Then values(r, 1) = "'" & values(r, 1)  ' so that text stays text
        Next
        source.Value2 = values
        source.Copy
        target.Cells(1, 1).PasteSpecial xlPasteValues
    End If
    target.ColumnWidth = oldWidth
End Sub

' Empty cells of the target's size.
Private Function Spare(ByVal target As Range) As Range
    Dim blank As Range
    Set blank = Block(Scratch.Worksheets(1), 1, SPARE_COLUMN, target.Rows.Count, SPARE_COLUMN)
    blank.Clear
    Set Spare = blank
End Function

' A Table would otherwise swallow whatever is pasted beside or under it.
Private Sub CopyDown(ByVal source As Range, ByVal target As Range)
    Dim corrections As Object, grows As Boolean, problem As String
    On Error Resume Next
    Set corrections = Application.AutoCorrect
    grows = corrections.AutoExpandListRange
    corrections.AutoExpandListRange = False
    Err.Clear
    source.Copy Destination:=target.Cells(1, 1)
    If Err.Number <> 0 Then problem = Failure(Err.Number, Err.Description, "Sheet """ & target.Worksheet.Name & """ could not be written.")
    corrections.AutoExpandListRange = grows
    On Error GoTo 0
    If problem <> "" Then Refuse problem
End Sub
